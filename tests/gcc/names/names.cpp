/* Each `expect` has what LIBOMPTARGET_INFO should say of the directive that begins on the next line. */
#include <vector>

namespace model
{
double weights[6];

struct Sized {
    int size;
};

class Array : Sized
{
    float *values;

  public:
    explicit Array(int count) : Sized{count}, values(new float[count]())
    {
        /* expect target enter data: to(values[0:size]) to(weights) */
#pragma omp target enter data map(to : values[0 : size], weights)
    }

    void fetch();
};

__attribute__((noinline)) void Array::fetch()
{
    /* expect target update: from(this->values[size-2:2]) */
#pragma omp target update from(this->values[size - 2 : 2])
}
} // namespace model

__attribute__((noinline)) static void fill(double (&row)[5], double *&data)
{
    /* expect target: from(row) to(data[0:5]) */
#pragma omp target map(from : row) map(to : data[0 : 5])
    row[0] = data[0];
}

int main(int count, char **)
{
    model::Array array(7 + count);
    array.fetch();
    std::vector<double> numbers(5);
    double row[5], *data = numbers.data();
    fill(row, data);
    /* expect acc update device: device(model::weights) */
#pragma acc update device(model::weights)
}
