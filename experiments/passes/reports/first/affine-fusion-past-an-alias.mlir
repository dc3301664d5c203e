// https://github.com/llvm/llvm-project/issues/211599
// Between the loops, an unknown function gets a cast of what the first has written.
// opt: mlir-opt-22
// passes: affine-loop-fusion{mode=producer maximal}
// flags:
// needs: a call
func.func private @adjust(memref<?xi32>)
func.func @f(%from: memref<12xi32>, %between: memref<12xi32>, %to: memref<12xi32>) {
  affine.for %i = 0 to 6 {
    %given = affine.load %from[%i] : memref<12xi32>
    affine.store %given, %between[%i] : memref<12xi32>
  }
  %any = memref.cast %between : memref<12xi32> to memref<?xi32>
  func.call @adjust(%any) : (memref<?xi32>) -> ()
  affine.for %i = 0 to 6 {
    %kept = affine.load %between[%i] : memref<12xi32>
    %square = arith.muli %kept, %kept : i32
    affine.store %square, %to[%i] : memref<12xi32>
  }
  return
}
