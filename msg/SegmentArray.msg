std_msgs/Header header  # The colour image's.
Segment[] segments  # Largest first.
