// The sizes and the array are fields, which the second version loads once.
struct image { int width, height; float *pixels; };
void f(const struct image *restrict image, float gain) {
#if FIRST
  for (int y = 0; y < image->height; y++)
    for (int x = 0; x < image->width; x++) image->pixels[y * image->width + x] *= gain;
#else
  int height = image->height, width = image->width;
  float *pixels = image->pixels;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) pixels[y * width + x] *= gain;
#endif
}
