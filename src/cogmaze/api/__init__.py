"""The functions that users call. Each joins the stages below it into one piece of work."""
