# Touching pixels of one class.
uint8 class_id
string class_name
float32 confidence  # The pixels' mean, from 0 to 1.
uint32 area  # In pixels.
sensor_msgs/RegionOfInterest box

# The box around its points, along the axes of the header's frame, in metres.
# NaN where it has no depth.
geometry_msgs/Point center
geometry_msgs/Vector3 extent
