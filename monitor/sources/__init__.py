"""Where observations come from: cameras, videos, pictures and logs."""
