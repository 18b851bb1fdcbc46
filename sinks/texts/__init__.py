"""What runs said, apart from their numbers. Read it with `JOIN run_texts USING (run_id)`."""
