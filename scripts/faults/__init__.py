"""Faults in the middle of real runs, and what they leave behind."""
