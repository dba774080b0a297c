"""Statistics over tables that several members hold, private against any collusion short of all of them."""
