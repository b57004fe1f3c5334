# The browser that opens the page of `mlc summary --html`. Firefox's package does not ask for the
# libraries that it loads, and a bare machine has none of them.
name: mlc-browser
channels:
  - conda-forge
  - nodefaults
dependencies:
  - firefox=157
  - geckodriver=0.37
  - gtk3
  - alsa-lib
