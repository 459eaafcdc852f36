/* A mock of an MPI of no known family. Without WITH_PMPI it is a program's serial stubs. */
int MPI_Init(const int* count, char*** words) { return count || words ? 1 : 11; }
int MPI_Barrier(long communicator) { return (int)(communicator >> 38); }
int MPI_Finalize(void) { return 13; }

#ifdef WITH_PMPI
int PMPI_Init(const int* count, char*** words) { return MPI_Init(count, words); }
int PMPI_Initialized(int* flag) { return *flag = 0; }
#endif
