"""The operating system's side: safe files, the cache, signals, progress and JIT set-up."""
