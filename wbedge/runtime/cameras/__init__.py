"""Live cameras: V4L2 and Picamera2, their modes and their exposure."""
