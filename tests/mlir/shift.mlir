func.func @shift(%grid: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %grid, %c0 : memref<?x?xi32>
  %cols = memref.dim %grid, %c1 : memref<?x?xi32>
  affine.for %r = 1 to %rows {
    affine.for %c = 1 to %cols {
      %above = affine.load %grid[%r - 1, %c] : memref<?x?xi32>
      affine.store %above, %grid[%r, %c - 1] : memref<?x?xi32>
    }
  }
  return
}
