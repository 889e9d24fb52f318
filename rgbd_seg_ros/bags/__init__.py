"""Bags in and out, with no ROS installed."""
