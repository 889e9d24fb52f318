"""Messages to frames and results to messages, alike for rclpy's and rosbags' message classes."""
