import threading

from servers import eventually

from plait.server.turns import Account, Client, Turns


def test_a_stream_goes_before_a_crowd_of_uploads_which_keep_their_order():
    turns, uploads, order = Turns(), Account(), []

    def ask(name, account):
        with turns.turn(Client(account, threading.Event())):
            order.append(name)

    asking = [(1, uploads), (2, uploads), (3, uploads), ("stream", Account())]
    with turns.turn(Client(uploads, threading.Event())):
        for count, arguments in enumerate(asking, start=1):
            threading.Thread(target=ask, args=arguments).start()
            eventually(lambda count=count: len(turns._waiting) == count)
    eventually(lambda: len(order) == 4)
    assert order == ["stream", 1, 2, 3]
