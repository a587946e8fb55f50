# Installs ibmesh on every host of the inventory's group `mesh`, and applies a topology file. The hosts
# need no ssh between them, and must have the same names in the inventory as in the file.
#
#   ansible-playbook -i inventory mesh.yml -e package=ibmesh.deb -e topology=topology.yaml
- name: Set the mesh up
  hosts: mesh
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ package }}"
        dest: /var/cache/ibmesh.deb
        mode: "0644"

    - name: Install it
      ansible.builtin.apt:
        deb: /var/cache/ibmesh.deb

    - name: Copy the topology file
      ansible.builtin.copy:
        src: "{{ topology }}"
        dest: /root/topology.yaml
        mode: "0644"

    - name: Apply it
      ansible.builtin.command:
        argv: [meshctl, apply, --local, --as, "{{ inventory_hostname_short }}", --json, /root/topology.yaml]
      register: applied
      changed_when: applied.rc == 0 and (applied.stdout | from_json).changed

    - name: Wait until the mesh is healthy
      ansible.builtin.command: meshctl status --local
      register: health
      until: health.rc == 0
      retries: 20
      delay: 3
      changed_when: false
