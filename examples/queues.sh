#!/bin/sh
# A provider prints all of its entries and exits. This one counts processes as jobs.
cat <<EOF
dn: nordugrid-queue-name=main,nordugrid-cluster-name=cluster.example.org,Mds-Vo-name=local,o=grid
objectClass: nordugrid-queue
nordugrid-queue-name: main
nordugrid-queue-status: active
nordugrid-queue-running: $(find /proc -maxdepth 1 -name '[0-9]*' | wc -l)
EOF
