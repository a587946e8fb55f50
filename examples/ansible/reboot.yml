# Reboots the hosts of the group `mesh` one at a time, and loses no packet between the others. It stops
# before a reboot that would cut the mesh in two.
#
#   ansible-playbook -i inventory reboot.yml
- name: Reboot the mesh's hosts
  hosts: mesh
  serial: 1
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check that the others can do without this host
      ansible.builtin.command: meshctl drain --local --dry-run
      changed_when: false

    # A drained host's absence is no fault to send a message about.
    - name: Drain it
      ansible.builtin.command: meshctl drain --local
      changed_when: true

    - name: Reboot it
      ansible.builtin.reboot:

    - name: Wait until its links are up
      ansible.builtin.command: meshctl status --local
      register: health
      until: health.rc == 0
      retries: 40
      delay: 3
      changed_when: false

    - name: Put it back in use
      ansible.builtin.command: meshctl undrain --local
      changed_when: true
