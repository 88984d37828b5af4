"""Reading a tracker's files of any kind as tracks."""
