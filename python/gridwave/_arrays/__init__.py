"""Making device arrays, adding into them, and the settings of the devices that hold them."""
