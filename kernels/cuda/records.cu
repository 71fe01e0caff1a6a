// From text to symbols and back.
#include "kernels/cuda/text.cuh"
#include "kernels/text/records.h"

const seine_records_ops seine::records_ops = SEINE_RECORDS_TABLE;
