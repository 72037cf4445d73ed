mod arithmetic;
mod kernels;
mod random;
mod walls;
