# The meaning of every pixel value in a label image.

SemanticClass[] classes
