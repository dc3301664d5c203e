// https://github.com/llvm/llvm-project/issues/211591
// The first loop hands what it writes to an unknown function, which may change it.
// opt: mlir-opt-22
// passes: affine-loop-fusion{mode=producer maximal}
// flags:
// needs: a call
func.func private @adjust(memref<12xi32>)
func.func @f(%from: memref<12xi32>, %between: memref<12xi32>, %to: memref<12xi32>) {
  affine.for %i = 0 to 6 {
    %given = affine.load %from[%i] : memref<12xi32>
    affine.store %given, %between[%i] : memref<12xi32>
    func.call @adjust(%between) : (memref<12xi32>) -> ()
  }
  affine.for %i = 0 to 6 {
    %kept = affine.load %between[%i] : memref<12xi32>
    %square = arith.muli %kept, %kept : i32
    affine.store %square, %to[%i] : memref<12xi32>
  }
  return
}
