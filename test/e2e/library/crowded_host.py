"""Opens a model's library, with the given flags, where another file's names are already global."""

import ctypes
import os
import sys

path, other, flags = sys.argv[1:]
ctypes.CDLL(other, os.RTLD_GLOBAL)
library = ctypes.CDLL(path, int(flags))
library.mlc_library_image.restype = ctypes.c_void_p
library.mlc_error_message.restype = ctypes.c_char_p
image, model = ctypes.c_void_p(library.mlc_library_image()), ctypes.c_void_p()
status = library.mlc_model_create(image, None, ctypes.byref(model))
if status or library.mlc_model_save_weights(model, b"net.weights.h5"):
    sys.exit(library.mlc_error_message().decode())
