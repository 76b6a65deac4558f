"""Whole jobs, and the driver that makes their passes."""
