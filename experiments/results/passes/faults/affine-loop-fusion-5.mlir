// RUN: mlir-opt < %s '--pass-pipeline=builtin.module(func.func(affine-loop-fusion))' --mlir-print-local-scope --mlir-disable-threading | FileCheck %s
//
// Public report: no report found
//
// mlir-opt 22.1.8 fails: operand #0 does not dominate this use, in `affine-loop-fusion`, on this
// function. No simpler function was found without: a bound that depends on an outer loop; a guard
// around a loop; an address that a loop does not change. Default flags reach it.
//
//   for (i = 0; i < 2; i++)
//     for (j = i; j < 2; j++)
//       A[j] = 1;
//   for (i = 0; i < 2; i++) {
//   }
//
// CHECK-LABEL: @f(

module {
  func.func @f(%arg0: memref<2xi32>) {
    affine.for %arg1 = 0 to 2 {
      affine.for %arg2 = affine_map<(d0) -> (d0)>(%arg1) to 2 {
        %c1_i32 = arith.constant 1 : i32
        affine.store %c1_i32, %arg0[%arg2] : memref<2xi32>
      }
    }
    affine.for %arg1 = 0 to 2 {
    }
    return
  }
}
