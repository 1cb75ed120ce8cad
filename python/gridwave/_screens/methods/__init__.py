"""The ways to do a screen sum. Each is a `problem.Method`, and is listed in choice.py."""
