"""Pure functions of spectra: what a packet says of the channel and of the radio."""
