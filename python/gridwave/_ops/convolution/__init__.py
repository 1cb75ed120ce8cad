"""Convolutions: which outputs a mode asks for, the routes to them, and the choice of one."""
