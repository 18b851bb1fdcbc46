"""What the monitors read and keep."""
