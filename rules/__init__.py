"""Pure decisions that several folders share."""
