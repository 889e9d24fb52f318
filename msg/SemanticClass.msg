# One class that a label image can hold.

# The pixel value, 0 to 254. 255 means unlabelled and is never listed.
uint8 id
string name
# Red, green and blue.
uint8[3] color
