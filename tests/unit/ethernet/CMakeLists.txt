ibmesh_test(ethernet_test mesh_cli)
