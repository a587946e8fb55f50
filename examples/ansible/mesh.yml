# Installs ibmesh on every host of the inventory's group `mesh`, and applies a topology file.
#
#   ansible-playbook -i inventory mesh.yml -e package=ibmesh.deb -e topology=topology.yaml
#
# The first host of the group runs `meshctl apply`, so root there needs ssh access to the others.
- name: Install ibmesh
  hosts: mesh
  become: true
  gather_facts: false
  tasks:
    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ package }}"
        dest: /var/cache/ibmesh.deb
        mode: "0644"

    - name: Install it
      ansible.builtin.apt:
        deb: /var/cache/ibmesh.deb

- name: Set the mesh up
  hosts: mesh[0]
  become: true
  gather_facts: false
  tasks:
    - name: Copy the topology file
      ansible.builtin.copy:
        src: "{{ topology }}"
        dest: /root/topology.yaml
        mode: "0644"

    # One apply for all hosts, since only that can keep traffic flowing through a change.
    - name: Apply it
      ansible.builtin.command: meshctl apply --json /root/topology.yaml
      register: applied
      changed_when: applied.rc == 0 and (applied.stdout | from_json).changed
