"""Types that every other part shares. None of it needs torch or ROS."""
