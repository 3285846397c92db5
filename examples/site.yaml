# A resource and its index in one process. From the repository's root:
#   gridinfo serve --config examples/site.yaml
host: true
ldif: examples/cluster.ldif
providers:
  - name: queues
    exec: examples/queues.sh
    namespace: nordugrid-cluster-name=cluster.example.org,Mds-Vo-name=local,o=grid
    ttl: 10s

giis: Mds-Vo-name=site,o=grid
register: ldap://127.0.0.1:2135/Mds-Vo-name=site,o=grid
register-suffix: Mds-Vo-name=local,o=grid
