polly:
  type: web
  title: "Polly: The Architecture"
  author: { name: LLVM Project }
  url: https://github.com/llvm/llvm-project/blob/08bde53af1c6/polly/docs/Architecture.rst
cachecost:
  type: web
  title: Loop Cache Analysis
  author: { name: LLVM Project }
  url: https://github.com/llvm/llvm-project/blob/007f1e960061/llvm/lib/Analysis/LoopCacheAnalysis.cpp
