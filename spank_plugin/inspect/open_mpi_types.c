/* Compiled for its debug information alone: the types that Open MPI's message queue library asks for. */
#include "ompi_config.h"

/* That header is not installed in a usable state, and defines nothing that is needed. */
#define _PERUSE_INTERNAL_H_

#include "ompi/communicator/communicator.h"
#include "ompi/datatype/ompi_datatype.h"
#include "ompi/group/group.h"
#include "ompi/mca/pml/base/pml_base_recvreq.h"
#include "ompi/mca/pml/base/pml_base_sendreq.h"
#include "ompi/mca/topo/topo.h"
#include "opal/class/opal_hash_table.h"
