"""What a file's suffix says of its language."""

IR = frozenset({".ll", ".bc"})
CXX = frozenset({".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", ".CC", ".CXX"})
HEADERS = frozenset({".hpp", ".hh", ".hxx", ".h++", ".H", ".tpp", ".ipp", ".tcc"})
"""Of C++. One is read if it is named, but is not looked for in a folder."""

_FORTRAN = (".f", ".for", ".fpp", ".f90", ".f95", ".f03", ".f08")
FORTRAN = frozenset({*_FORTRAN, *map(str.upper, _FORTRAN)})

MLIR = frozenset({".mlir", ".MLIR"})

SOURCES = frozenset({".c", *MLIR, *IR, *CXX, *FORTRAN})
"""The files that are looked for in a folder."""

_OTHERS = {
    "Ada": ".adb .ads",
    "assembly": ".s .S .asm",
    "C#": ".cs",
    "Chapel": ".chpl",
    "CUDA": ".cu .cuh .cuf",
    "D": ".d",
    "Go": ".go",
    "Haskell": ".hs",
    "HIP": ".hip",
    "ISPC": ".ispc",
    "Java": ".java",
    "JavaScript": ".js .mjs",
    "Julia": ".jl",
    "Kotlin": ".kt",
    "Lua": ".lua",
    "MATLAB or Objective-C": ".m",
    "Objective-C++": ".mm",
    "OCaml": ".ml",
    "OpenCL": ".cl",
    "Pascal": ".pas",
    "Perl": ".pl",
    "PHP": ".php",
    "Python": ".py .pyx .ipynb",
    "R": ".r .R",
    "Ruby": ".rb",
    "Rust": ".rs",
    "Scala": ".scala",
    "a shell script": ".sh",
    "Swift": ".swift",
    "TypeScript": ".ts",
    "Zig": ".zig",
    "Fortran under a suffix that flang does not know": ".f77 .F77 .ftn .FTN .f18 .F18",
}
OTHERS = {suffix: name for name, listed in _OTHERS.items() for suffix in listed.split()}
"""The language of each suffix that polyloop does not read."""
