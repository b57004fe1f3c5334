# Puts the style sheet and the MODULES of the folder WEB into its page.html, and writes that to
# OUTPUT as a C++ string literal. The modules become one, so their top-level names must differ.
file(READ ${WEB}/page.html page)
file(READ ${WEB}/page.css style)
foreach(module IN LISTS MODULES)
  file(READ ${WEB}/${module} text)
  string(REGEX REPLACE "import {[^}]*} from [^\n]*\n" "" text "${text}")
  string(APPEND script "${text}")
endforeach()
string(REPLACE [[<link rel="stylesheet" href="page.css">]] "<style>\n${style}</style>" page "${page}")
string(REPLACE [[ src="main.js">]] ">\n${script}" page "${page}")
file(WRITE ${OUTPUT} "R\"page(${page})page\"\n")
