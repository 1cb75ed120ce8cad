"""The ways to do a screen sum, and the choice among them."""
