/* Its file name would break JSON, a page or a terminal that did not treat it as text. */
#line 1 "</script>/<!--<script>\"\\é\033[2J<img src=x onerror=document.title='broken'>.c"
int main(void)
{
    int value = 1;
#pragma omp target map(tofrom : value)
    value--;
    return value;
}
