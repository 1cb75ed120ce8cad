"""Convolution by direct sums, padded FFTs or overlap-save, and the choice among them."""
