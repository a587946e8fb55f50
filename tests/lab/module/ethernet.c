// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Software Ethernet ports, and the cables between them. They share nothing with
 * the HCAs but the way they are named. debugfs: ibwire/ethernet takes one
 * command in each write.
 *
 *   attach PORT plain|twins|thunderbolt   in the writer's network namespace
 *   detach PORT
 *   plug PORT PORT [MEGABITS]
 *   pull PORT
 *   loss PORT PERCENT
 *   noise PORT 0|1                        each frame in counts a CRC error too
 *
 * The RTNL guards all changes. Senders read under RCU.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/nsproxy.h>
#include <linux/rtnetlink.h>

#include "ibwire.h"

#define TWINS 2
#define DEEPEST_PATH 6

static unsigned int ethernet_training_ms;
module_param(ethernet_training_ms, uint, 0644);
MODULE_PARM_DESC(ethernet_training_ms, "Time an Ethernet link takes to come up (default 0)");

static unsigned int ethernet_filter_ms;
module_param(ethernet_filter_ms, uint, 0644);
MODULE_PARM_DESC(ethernet_filter_ms, "Time a new multicast filter takes to work (default 0)");

static unsigned int thunderbolt_arrival_ms;
module_param(thunderbolt_arrival_ms, uint, 0644);
MODULE_PARM_DESC(thunderbolt_arrival_ms, "Time a Thunderbolt interface takes to come (default 0)");

static bool never_segments;
module_param(never_segments, bool, 0644);
MODULE_PARM_DESC(never_segments, "New Ethernet ports offer to segment, and do not (default 0)");

static bool mtu_resets_link;
module_param(mtu_resets_link, bool, 0644);
MODULE_PARM_DESC(mtu_resets_link, "A new MTU takes an Ethernet link down (default 0)");

/* Something that comes about only some time after its cause. */
struct lag {
	bool has_cause;
	unsigned long due;
};

enum eth_kind { PLAIN, TWINNED, THUNDERBOLT };

struct eth_port {
	unsigned int host, num;
	enum eth_kind kind;
	struct net *net; /* NULL while it is detached */
	struct device *path[DEEPEST_PATH];
	struct net_device *interfaces[TWINS];
	struct eth_port *peer;
	unsigned int loss_percent, speed, noise;
	struct lag link, arrival;
	unsigned long filter_due;
	struct delayed_work later;
};

static struct eth_port eth_ports[IBWIRE_MAX_HCAS][IBWIRE_MAX_PORTS];
static struct device *root;

static struct eth_port *port_of(const struct net_device *dev)
{
	return *(struct eth_port **)netdev_priv(dev);
}

static bool is_lit(const struct eth_port *port)
{
	int i;

	for (i = 0; port && i < TWINS; i++)
		if (port->interfaces[i] && netif_running(port->interfaces[i]))
			return true;
	return false;
}

static bool has_come(struct eth_port *port, struct lag *lag, bool has_cause, unsigned int ms)
{
	if (has_cause && !lag->has_cause)
		lag->due = jiffies + msecs_to_jiffies(ms);
	lag->has_cause = has_cause;
	if (!has_cause || time_after_eq(jiffies, lag->due))
		return has_cause;
	mod_delayed_work(system_long_wq, &port->later, lag->due - jiffies);
	return false;
}

/* There is a link once the cable is in and both ends are set up. */
static void update_carrier(struct eth_port *port)
{
	bool has_link = port && has_come(port, &port->link, is_lit(port) && is_lit(port->peer),
					 ethernet_training_ms);
	int i;

	for (i = 0; port && i < TWINS; i++) {
		struct net_device *dev = port->interfaces[i];

		if (dev && netif_running(dev) && has_link)
			netif_carrier_on(dev);
		else if (dev)
			netif_carrier_off(dev);
	}
}

static int open_or_stop(struct net_device *dev)
{
	update_carrier(port_of(dev));
	update_carrier(port_of(dev)->peer);
	return 0;
}

static int change_mtu(struct net_device *dev, int mtu)
{
	struct eth_port *port = port_of(dev);

	WRITE_ONCE(dev->mtu, mtu);
	if (!mtu_resets_link || !port->peer)
		return 0;
	port->link.has_cause = port->peer->link.has_cause = false;
	return open_or_stop(dev);
}

static void set_filter(struct net_device *dev)
{
	WRITE_ONCE(port_of(dev)->filter_due, jiffies + msecs_to_jiffies(ethernet_filter_ms));
}

static bool passes_filter(struct net_device *dev, const u8 *to)
{
	struct netdev_hw_addr *group;
	bool joined = false;

	if ((dev->flags & IFF_PROMISC) || is_broadcast_ether_addr(to))
		return true;
	if (!is_multicast_ether_addr(to))
		return ether_addr_equal(to, dev->dev_addr);
	if (time_before(jiffies, READ_ONCE(port_of(dev)->filter_due)))
		return false;
	netif_addr_lock(dev);
	netdev_for_each_mc_addr(group, dev) joined |= ether_addr_equal(to, group->addr);
	netif_addr_unlock(dev);
	return joined || (dev->flags & IFF_ALLMULTI);
}

static void pass_frame(struct eth_port *port, struct sk_buff *skb)
{
	int i;

	for (i = 0; i < TWINS; i++) {
		struct net_device *dev = READ_ONCE(port->interfaces[i]);
		struct sk_buff *copy;

		if (!dev || dev == skb->dev || !passes_filter(dev, skb->data))
			continue;
		dev->stats.rx_crc_errors += port->noise;
		dev->stats.rx_errors += port->noise;
		/* That drops a frame which is too long for the receiver. */
		copy = skb_copy(skb, GFP_ATOMIC);
		if (!copy || __dev_forward_skb(dev, copy))
			continue;
		/* Thunderbolt offers to segment, and hands the far host the whole. */
		skb_gso_reset(copy);
		netif_rx(copy);
		dev->stats.rx_packets++;
		dev->stats.rx_bytes += skb->len;
	}
}

static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *dev)
{
	struct eth_port *port = port_of(dev), *peer = READ_ONCE(port->peer);

	dev->stats.tx_packets++;
	dev->stats.tx_bytes += skb->len;
	pass_frame(port, skb);
	if (peer && get_random_u32() % 100 >= port->loss_percent)
		pass_frame(peer, skb);
	dev_consume_skb_any(skb);
	return NETDEV_TX_OK;
}

static int get_link_settings(struct net_device *dev, struct ethtool_link_ksettings *settings)
{
	if (port_of(dev)->kind == THUNDERBOLT)
		return -EOPNOTSUPP;
	ethtool_link_ksettings_zero_link_mode(settings, supported);
	ethtool_link_ksettings_add_link_mode(settings, supported, 10000baseCR_Full);
	ethtool_link_ksettings_add_link_mode(settings, supported, 25000baseCR_Full);
	settings->base.speed = netif_carrier_ok(dev) ? port_of(dev)->speed : SPEED_UNKNOWN;
	settings->base.duplex = DUPLEX_FULL;
	return 0;
}

static const struct net_device_ops interface_ops = {
	.ndo_open = open_or_stop,
	.ndo_stop = open_or_stop,
	.ndo_start_xmit = transmit,
	.ndo_change_mtu = change_mtu,
	.ndo_set_rx_mode = set_filter,
	.ndo_set_mac_address = eth_mac_addr,
};

static const struct ethtool_ops interface_ethtool_ops = {
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = get_link_settings,
};

static void free_folder(struct device *folder)
{
	kfree(folder);
}

/* Its folders in sysfs are a real port's, and so the same on every host. */
static struct device *add_path(struct eth_port *port)
{
	struct device *parent = root;
	char names[DEEPEST_PATH][16] = { "", "0000:00:0d.2", "domain0", "0-0" };
	int i;

	snprintf(names[0], sizeof(names[0]), "%c%hhu", 'A' + port->host, (u8)port->num);
	snprintf(names[4], sizeof(names[4]), "0-%hhu", (u8)port->num);
	snprintf(names[5], sizeof(names[5]), "0-%hhu.%u", (u8)port->num, get_random_u32() % 4);
	for (i = 0; i < (port->kind == THUNDERBOLT ? DEEPEST_PATH : 1); i++) {
		struct device *folder = kzalloc(sizeof(*folder), GFP_KERNEL);

		if (!folder)
			return NULL;
		folder->parent = parent;
		folder->release = free_folder;
		folder->init_name = names[i];
		if (device_register(folder)) {
			put_device(folder);
			return NULL;
		}
		parent = port->path[i] = folder;
	}
	return parent;
}

static int add_interface(struct eth_port *port, struct device *parent, int twin)
{
	struct net_device *dev = alloc_etherdev(sizeof(struct eth_port *));
	u8 address[ETH_ALEN] = { 0x02, 0x1b, 0, twin, port->host + 1, port->num };
	int err;

	if (!dev)
		return -ENOMEM;
	*(struct eth_port **)netdev_priv(dev) = port;
	dev->netdev_ops = &interface_ops;
	dev->ethtool_ops = &interface_ethtool_ops;
	dev->needs_free_netdev = true;
	dev->max_mtu = port->kind == THUNDERBOLT ? 65522 : 9978;
	if (port->kind == THUNDERBOLT) {
		strscpy(dev->name, "thunderbolt%d", IFNAMSIZ);
		eth_random_addr(address);
	} else {
		snprintf(dev->name, IFNAMSIZ, twin ? "eth%ut" : "eth%u", port->num);
	}
	if (port->kind == THUNDERBOLT || never_segments)
		dev->features = dev->hw_features = NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_ALL_TSO;
	eth_hw_addr_set(dev, address);
	SET_NETDEV_DEV(dev, parent);
	dev_net_set(dev, port->net);
	netif_carrier_off(dev);
	err = register_netdevice(dev);
	if (err)
		free_netdev(dev);
	else
		WRITE_ONCE(port->interfaces[twin], dev);
	return err;
}

static int add_interfaces(struct eth_port *port)
{
	struct device *parent = add_path(port);
	int err = parent ? add_interface(port, parent, 0) : -ENOMEM;

	return err || port->kind != TWINNED ? err : add_interface(port, parent, 1);
}

static void remove_interfaces(struct eth_port *port)
{
	int i;

	for (i = 0; i < TWINS; i++) {
		struct net_device *dev = port->interfaces[i];

		WRITE_ONCE(port->interfaces[i], NULL);
		if (dev)
			unregister_netdevice(dev);
	}
	for (i = DEEPEST_PATH - 1; i >= 0; i--) {
		if (port->path[i])
			device_unregister(port->path[i]);
		port->path[i] = NULL;
	}
	update_carrier(port->peer);
}

/* A Thunderbolt port has an interface only while its cable leads to a running host. */
static int settle(struct eth_port *port)
{
	bool wanted = port->net;

	if (port->kind == THUNDERBOLT)
		wanted = has_come(port, &port->arrival, wanted && port->peer && port->peer->net,
				  thunderbolt_arrival_ms);
	update_carrier(port);
	if (wanted && !port->path[0])
		return add_interfaces(port);
	if (!wanted && port->path[0])
		remove_interfaces(port);
	return 0;
}

static void settle_later(struct work_struct *work)
{
	rtnl_lock();
	WARN_ON(settle(container_of(work, struct eth_port, later.work)));
	rtnl_unlock();
}

static int settle_both(struct eth_port *port, struct eth_port *peer)
{
	return settle(port) ?: (peer ? settle(peer) : 0);
}

static int attach(struct eth_port *port, const char *kind_name)
{
	static const char *const kinds[] = { "plain", "twins", "thunderbolt" };
	int kind = match_string(kinds, ARRAY_SIZE(kinds), kind_name);

	if (kind < 0 || port->net)
		return -EINVAL;
	port->kind = kind;
	port->net = get_net(current->nsproxy->net_ns);
	return settle_both(port, port->peer);
}

static int detach(struct eth_port *port)
{
	struct net *net = port->net;
	int err;

	port->net = NULL;
	err = settle_both(port, port->peer);
	if (net)
		put_net(net);
	return err;
}

static int plug_in(struct eth_port *port, struct eth_port *peer, unsigned int speed)
{
	if (!peer || peer == port || port->peer || peer->peer)
		return -EINVAL;
	port->speed = peer->speed = speed;
	port->loss_percent = peer->loss_percent = 0;
	WRITE_ONCE(port->peer, peer);
	WRITE_ONCE(peer->peer, port);
	return settle_both(port, peer);
}

static int pull_out(struct eth_port *port)
{
	struct eth_port *peer = port->peer;

	if (!peer)
		return -EINVAL;
	WRITE_ONCE(port->peer, NULL);
	WRITE_ONCE(peer->peer, NULL);
	return settle_both(port, peer);
}

static struct eth_port *find_port(const char *text)
{
	unsigned int host = text[0] - 'A', num;
	struct eth_port *port;

	if (host >= IBWIRE_MAX_HCAS || text[1] != ':' || kstrtouint(text + 2, 10, &num) ||
	    num - 1 >= IBWIRE_MAX_PORTS)
		return NULL;
	port = &eth_ports[host][num - 1];
	port->host = host;
	port->num = num;
	return port;
}

static int obey(int count, char **words)
{
	struct eth_port *port = count >= 2 ? find_port(words[1]) : NULL;
	unsigned int number = SPEED_25000;

	if (!port)
		return -ENODEV;
	if (count == 2 && !strcmp(words[0], "detach"))
		return detach(port);
	if (count == 2 && !strcmp(words[0], "pull"))
		return pull_out(port);
	if (count == 3 && !strcmp(words[0], "attach"))
		return attach(port, words[2]);
	if (count == 3 && !strcmp(words[0], "plug"))
		return plug_in(port, find_port(words[2]), number);
	if (kstrtouint(words[count - 1], 10, &number))
		return -EINVAL;
	if (count == 4 && !strcmp(words[0], "plug"))
		return plug_in(port, find_port(words[2]), number);
	if (count == 3 && !strcmp(words[0], "loss") && port->peer && number <= 100)
		port->loss_percent = port->peer->loss_percent = number;
	else if (count == 3 && !strcmp(words[0], "noise") && number <= 1)
		port->noise = number;
	else
		return -EINVAL;
	return 0;
}

int ibwire_ethernet_command(int count, char **words)
{
	int err;

	rtnl_lock();
	err = obey(count, words);
	rtnl_unlock();
	return err;
}

int ibwire_ethernet_init(void)
{
	struct device *made = root_device_register("ethwire");
	int host, num;

	for (host = 0; host < IBWIRE_MAX_HCAS; host++)
		for (num = 0; num < IBWIRE_MAX_PORTS; num++)
			INIT_DELAYED_WORK(&eth_ports[host][num].later, settle_later);
	root = IS_ERR(made) ? NULL : made;
	return PTR_ERR_OR_ZERO(made);
}

void ibwire_ethernet_exit(void)
{
	int host, num;

	rtnl_lock();
	for (host = 0; host < IBWIRE_MAX_HCAS; host++)
		for (num = 0; num < IBWIRE_MAX_PORTS; num++)
			detach(&eth_ports[host][num]);
	rtnl_unlock();
	for (host = 0; host < IBWIRE_MAX_HCAS; host++)
		for (num = 0; num < IBWIRE_MAX_PORTS; num++)
			cancel_delayed_work_sync(&eth_ports[host][num].later);
	if (root)
		root_device_unregister(root);
}
