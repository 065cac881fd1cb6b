# The Debian package. scripts/release sets the variables, and runs nfpm in the
# directory that also becomes the archive.
name: shellguard
version: ${VERSION}
arch: ${ARCH}
section: utils
priority: optional
maintainer: ${MAINTAINER}
license: Apache-2.0
description: |
  policy guard for the shell commands of AI agents
  Checks each command against a policy before it runs, can have the kernel
  enforce the same paths, and can revert changes that were not permitted.
scripts: { postinstall: ../debian/postinst, preremove: ../debian/prerm }
contents:
  - { src: ../debian/apparmor-profile, dst: /usr/share/shellguard/ }
  - { src: bin/*, dst: /usr/bin/ }
  - { src: share/man/man1/*, dst: /usr/share/man/man1/ }
  - { src: share/shellguard/policy.schema.json, dst: /usr/share/shellguard/ }
  - { src: share/doc/shellguard, dst: /usr/share/doc/shellguard, type: tree }
  - { src: share/bash-completion/completions/shellguard, dst: /usr/share/bash-completion/completions/ }
  - { src: share/fish/vendor_completions.d/shellguard.fish, dst: /usr/share/fish/vendor_completions.d/ }
  # Debian's zsh does not look in site-functions under /usr.
  - { src: share/zsh/site-functions/_shellguard, dst: /usr/share/zsh/vendor-completions/ }
