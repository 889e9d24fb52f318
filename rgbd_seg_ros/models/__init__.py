"""Networks, and the file that stores a trained one."""
