"""Image codecs, and messages to and from arrays, alike for rclpy's and rosbags' classes."""
