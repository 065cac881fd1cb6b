package hosts

import "net/netip"

// Special says what an address is, if it is no ordinary host's: "a loopback address".
// It returns "" for public addresses and for private ranges, where company servers live.
func Special(addr netip.Addr) (why string) {
	addr = unwrap(addr.WithZone(""))
	switch {
	case !addr.IsValid():
		return "an invalid address"
	case isMetadata(addr):
		return "a cloud metadata address"
	case addr.IsLoopback():
		return "a loopback address"
	case addr.IsUnspecified(), within(addr, "0.0.0.0/8"):
		return "an unspecified address"
	case addr.IsLinkLocalUnicast():
		return "a link-local address"
	case addr.IsMulticast():
		return "a multicast address"
	case within(addr, "255.255.255.255/32"):
		return "the broadcast address"
	}
	return ""
}

// isMetadata reports whether a cloud hands out a machine's credentials at addr.
func isMetadata(addr netip.Addr) bool {
	return within(addr,
		"169.254.169.254/32",
		"100.100.100.200/32",
		"168.63.129.16/32",
		"192.0.0.192/32",
		"fd00:ec2::/32",
		"fd20:ce::254/128",
		"fd00:c1::a9fe:a9fe/128",
		"fd00:42::42/128",
		"fd00:a9fe:a9fe::1/128",
	)
}

// unwrap returns the IPv4 address that an IPv6 address stands for, or else addr.
func unwrap(addr netip.Addr) netip.Addr {
	bytes := addr.As16()
	switch {
	case within(addr, "64:ff9b::/96", "64:ff9b:1::/96"): // NAT64
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case within(addr, "2002::/16"): // 6to4
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return addr.Unmap()
}

func within(addr netip.Addr, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if netip.MustParsePrefix(prefix).Contains(addr) {
			return true
		}
	}
	return false
}
