"""Chat models behind one narrow Protocol, with dependable calls; and the encoders and the detector."""
