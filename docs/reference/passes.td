// All that passes.md describes.
include "compiler/frontend/passes.td"
include "compiler/passes.td"
