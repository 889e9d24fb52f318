"""Types that every other part shares. Needs NumPy alone."""
